"""What the methods are compared on."""

from optverify.tasks.base import Task

__all__ = ["Task"]
