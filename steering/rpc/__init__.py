"""The daemon and its client. Only this package and `steering.v1` import gRPC."""
