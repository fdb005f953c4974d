"""The rules of the gate, each of which gives reasons. docs/gate.md states them."""
