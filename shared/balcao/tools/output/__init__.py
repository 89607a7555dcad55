"""The output tool: it ends the agent's run and takes a branch of fixed steps."""
