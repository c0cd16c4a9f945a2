"""A scripted model on loopback, for real programs to talk to. Each wire format is one module."""

from support.model_server.script import Call, Failure, Raw, Reply, Request, Script
from support.model_server.server import ModelServer

__all__ = ["Call", "Failure", "ModelServer", "Raw", "Reply", "Request", "Script"]
