"""Turns an outline or plain data into text, and keeps strangers' text harmless there."""
