"""Configs, preflight, the run loop, publishing and reproduction."""
