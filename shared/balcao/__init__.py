"""Tool-using AI agents for WhatsApp, with a built-in CRM."""
