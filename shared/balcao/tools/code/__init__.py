"""The code tool: the user's own Lambda function."""
