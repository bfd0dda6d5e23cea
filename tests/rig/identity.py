"""An identity provider for the daemon's device flow (RFC 8628). Give its `url` as RIG_IDENTITY_URL."""

from tests.rig.server import Server

USER_CODE = "WXYZ-1234"
LINK = f"https://login.invalid/authorize?user_code={USER_CODE}"
GRANTED = "granted"
PENDING = "authorization_pending"


class Identity(Server):
    """Gives the `answers` to the daemon's polls in turn, and repeats the last: GRANTED or an error's name."""

    def __init__(self, *answers):
        super().__init__(self._respond)
        self.answers = list(answers or [PENDING])
        self.codes_issued = 0

    def _respond(self, request):
        if request.path.endswith("/device/code"):
            self.codes_issued += 1
            links = {"verification_uri": LINK.partition("?")[0], "verification_uri_complete": LINK}
            request.reply({"device_code": "device", "user_code": USER_CODE, "expires_in": 600, **links})
            return
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if answer == GRANTED:
            secrets = {"access_token": "rig-access", "refresh_token": "rig-refresh"}
            request.reply({"token_type": "Bearer", "expires_in": 3600, **secrets})
        else:
            request.reply(
                {"error": answer, "error_description": answer}, 429 if answer == "slow_down" else 400
            )
