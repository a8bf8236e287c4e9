"""The parts of tools/stress."""
