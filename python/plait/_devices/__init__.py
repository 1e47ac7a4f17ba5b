"""Devices and their streams, and the libraries of users' own kernels that run on them."""

from plait._devices.library import Library
from plait._devices.streams import Event, Stream, device, devices, synchronize

__all__ = ["Event", "Library", "Stream", "device", "devices", "synchronize"]
