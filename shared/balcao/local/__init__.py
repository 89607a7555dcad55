"""The whole stack on this computer, with a WhatsApp simulator."""
