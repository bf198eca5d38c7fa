"""Python values to and from the contract's messages. The service uses the same code from the other side."""
