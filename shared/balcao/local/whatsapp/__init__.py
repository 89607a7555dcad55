"""Meta's side of the WhatsApp Cloud API, played on the loopback interface."""

from balcao.local.whatsapp.simulator import Number, Sent, WhatsAppSimulator

__all__ = ["Number", "Sent", "WhatsAppSimulator"]
