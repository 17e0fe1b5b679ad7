"""Agents in other processes, over an MQTT broker. `docs/protocol.md` specifies what is sent."""
