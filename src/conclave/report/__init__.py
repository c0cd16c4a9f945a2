"""A record goes in and text comes out. Nothing here decides anything."""
