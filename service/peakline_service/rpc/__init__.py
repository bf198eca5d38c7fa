"""The gRPC face of the service: messages in, jobs out, and back."""
