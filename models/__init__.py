"""The bundled models, installed as `steering.bundled`."""
