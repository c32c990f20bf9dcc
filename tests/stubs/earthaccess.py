"""Stands in for NASA's client, whose login and search have fixed addresses. It asks the test server."""

import os
from types import SimpleNamespace

import requests


class LoginAttemptFailure(Exception):
    pass


exceptions = SimpleNamespace(LoginAttemptFailure=LoginAttemptFailure, LoginStrategyUnavailable=LookupError)


class Auth:
    def login(self, strategy):
        assert strategy in ("environment", "netrc")  # the others prompt
        # As in the client, a token wins even when it is empty.
        self.token = os.environ.get("EARTHDATA_TOKEN", os.environ.get("EARTHDATA_PASSWORD"))
        if "EARTHDATA_TOKEN" not in os.environ and self.token == "wrong-password":
            raise LoginAttemptFailure(f"refused {self.token}")
        return self

    def get_session(self):
        session = requests.Session()
        session.headers["Authorization"] = f"Bearer {self.token}"
        return session


def search_data(short_name, version=None, temporal=None):
    assert version == "2.1" or not short_name.startswith("GLDAS")  # 2.0 has the same short name
    reply = requests.get(f"{os.environ['TEST_SERVER']}/catalogue/{short_name}")
    reply.raise_for_status()
    return [SimpleNamespace(data_links=lambda access, url=url: [url]) for url in reply.json()]
