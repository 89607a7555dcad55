"""Meta's side of the WhatsApp Cloud API, played on the loopback interface."""

from balcao.local.whatsapp.simulator import Number, Sent, WhatsAppSimulator
from balcao.local.whatsapp.templates import Approved

__all__ = ["Approved", "Number", "Sent", "WhatsAppSimulator"]
