"""What the methods are compared on."""
