"""Routes."""

from balcao.api.route import Route

ROUTES: list[Route] = []
