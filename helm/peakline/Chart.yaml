apiVersion: v2
name: peakline
description: A gRPC clustering service that needs no cluster count or radius
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
