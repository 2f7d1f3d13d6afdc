"""The scheduler's front page. It loads Dask's dashboard on the first visit: most runs never have one."""

from distributed.http.utils import RequestHandler


class _FrontPage(RequestHandler):
    def get(self) -> None:
        if "dashboard" not in self.server.extensions:
            from distributed.dashboard.scheduler import connect

            connect(self.server.http_application, self.server.http_server, self.server, prefix="")
            self.server.extensions["dashboard"] = None
        self.redirect("/status")


routes: list[tuple[str, type, dict[str, str]]] = [("/", _FrontPage, {})]
