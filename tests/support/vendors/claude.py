"""The rules that Claude brings to both Anthropic's API and Bedrock."""

import re

from tests.support.vendors.base import digest, require

MAX_IMAGE_BASE64 = 5 * 1024 * 1024


def signature(system, events, tools, previous):
    """Binds thinking to all that came before it, and names the thinking before it."""
    return f"{digest(system, [e for e in events if e[0] != 'reasoning'], tools)[:32]}:{previous[:32]}"


def check_thinking(seen):
    """Reasoning events hold their signatures. Returns the signature for the next one."""
    previous = ""
    for index, event in enumerate(seen.events):
        if event[0] == "reasoning":
            # Only the oldest blocks may be missing, so the first one present may name any other.
            expected = signature(seen.system, seen.events[:index], seen.tools, previous)
            valid = event[1] == expected if previous else event[1].startswith(expected)
            require(
                valid, "Invalid `signature` in `thinking` block. It is bound to a different conversation."
            )
            previous = event[1]
    return signature(seen.system, seen.events, seen.tools, previous)


def check_messages(messages, tools):
    roles = [message["role"] for message in messages]
    require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "roles must alternate")
    require(all(message["content"] for message in messages), "content must not be empty")
    for _, schema in tools.values():
        require(all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key) for key in schema["properties"]), "bad key")


def text_event(role, text):
    require(text.strip(), "text content blocks must contain non-whitespace text")
    return (role, text)
