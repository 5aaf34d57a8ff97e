"""Builds and checks the project. The Makefile runs these."""
