"""A server on loopback that answers as the providers do, so that their real clients can be tested.

NASA's clients have fixed addresses. The server therefore acts as their HTTPS proxy, and itself answers for
every host, with a certificate from its own authority. It forwards nothing.
"""

import base64
import hashlib
import json
import ssl
import threading
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import trustme
from product_files import days_since, write_raster

TOKEN, PASSWORD = "s3cret-token", "s3cret-password"
LOGIN_HOST, CATALOGUE_HOST, ARCHIVE_HOST = (
    f"{name}.earthdata.nasa.gov" for name in ("urs", "cmr", "data.gesdisc")
)
PUBLIC_HOSTS = ("download.csr.utexas.edu", "earth.gsfc.nasa.gov")
ERA5_FIELDS = {
    "2m_temperature": ("t2m", (283.15, {"units": "K"})),
    "total_precipitation": ("tp", (0.002, {"units": "m"})),
    "potential_evaporation": ("pev", (-0.003, {"units": "m"})),
}


class DataServer(ThreadingHTTPServer):
    """NASA's catalogue lists the subfolders of `folder`, which are named by the products' short names."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        folder.mkdir()
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        # By the path's last part, for each next request: a status, "cut", "stall", "login" or a function.
        self.faults = defaultdict(list)
        self.requests = []  # for data, as (name, first byte)
        self.connections = []  # the hosts that were asked for
        self.collections = {}  # the USGS's features
        self.jobs, self.verdicts = [], []  # the Climate Data Store's requests, and why each was rejected
        self.rejections = []  # its reasons for rejecting the next ones
        self.stalling, self.closing, self.lock = threading.Event(), threading.Event(), threading.Lock()

        authority, self.tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(LOGIN_HOST, CATALOGUE_HOST, ARCHIVE_HOST, *PUBLIC_HOSTS).configure_cert(self.tls)
        authority.cert_pem.write_to_path(folder / "authority.pem")
        self.environment = {
            "https_proxy": self.url,
            "no_proxy": "127.0.0.1",
            "REQUESTS_CA_BUNDLE": folder / "authority.pem",
            "EARTHDATA_TOKEN": TOKEN,
            "CDSAPI_URL": f"{self.url}/cds",
            "CDSAPI_KEY": TOKEN,
        }
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.server.connections.append(self.path.rpartition(":")[0])
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            Handler(tunnel, self.client_address, self.server)

    def do_GET(self):
        address, host, faults = urlsplit(self.path), self.headers["Host"], self.server.faults
        path, query = Path(address.path.lstrip("/")), dict(parse_qsl(address.query))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.fault = faults[path.name].pop(0) if faults[path.name] else None
        if callable(self.fault):
            self.fault()
            self.fault = None
        if isinstance(self.fault, int):
            self.send_error(self.fault)
        elif self.fault == "login":
            self.reply(b"<!DOCTYPE html><title>Earthdata Login</title>")
        elif host == LOGIN_HOST:
            self.log_in()
        elif host == CATALOGUE_HOST:
            self.search(query)
        elif host == ARCHIVE_HOST and self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.reply(b"", 302, Location=f"https://{LOGIN_HOST}/oauth/authorize")
        elif path.parts[0] == "cds":
            self.climate_data_store(path, body)
        elif path.parts[0] == "ogcapi":
            self.usgs(path, query)
        else:
            self.send_file(path)

    do_POST = do_HEAD = do_GET

    def log_in(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(f"ada:{PASSWORD}".encode()).decode():
            self.reply({"access_token": TOKEN, "expiration_date": "01/01/2099"})
        else:
            self.reply({"error": "invalid_credentials"}, 401)

    def search(self, query):
        product = query["short_name"]
        names = sorted((file.name for file in (self.server.folder / product).glob("*")), reverse=True)
        if product.startswith("GLDAS") and query.get("version") != "2.1":  # 2.0 has the same short name
            names = [name.replace(".021.", ".020.") for name in names]
        links = [{"Type": "GET DATA", "URL": f"https://{ARCHIVE_HOST}/{product}/{name}"} for name in names]
        items = [{"meta": {}, "umm": {"RelatedUrls": [link]}} for link in links][: int(query["page_size"])]
        self.reply({"items": items}, **{"CMR-Hits": len(links)})

    def climate_data_store(self, path, body):
        server = self.server
        if path.name == "messages":
            self.reply({"messages": []})
        elif self.headers["PRIVATE-TOKEN"] != TOKEN:
            self.reply({"title": "Authentication failed"}, 401)
        elif path.parent.name == "processes":
            self.reply({"id": path.name})
        elif path.name == "execution":
            with server.lock:
                server.jobs.append(json.loads(body)["inputs"])
                server.verdicts.append(server.rejections.pop(0) if server.rejections else None)
                job = f"{server.url}/cds/retrieve/v1/jobs/{len(server.verdicts) - 1}"
                self.write_era5(server.jobs[-1], server.folder / f"{len(server.verdicts) - 1}.nc")
            self.reply({"links": [{"rel": "monitor", "href": job}]}, 201)
        elif path.name != "results":
            self.reply({"status": "rejected" if server.verdicts[int(path.name)] else "successful"})
        elif reason := server.verdicts[int(path.parent.name)]:
            self.reply({"title": "The job has been rejected", "traceback": reason}, 400)
        else:
            file = server.folder / f"{path.parent.name}.nc"
            self.reply({"asset": {"value": {"href": f"/{file.name}", "file:size": file.stat().st_size}}})

    @staticmethod
    def write_era5(request, file):
        """Totals arrive zipped."""
        north, west, south, east = request["area"]
        days = days_since(
            "1970", [f"{year}-{month}" for year in request["year"] for month in request["month"]]
        )
        axes = days * 86400, np.arange(north, south, -0.1), np.arange(west, east, 0.1)
        fields, time = dict(map(ERA5_FIELDS.get, request["variable"])), {"units": "seconds since 1970-01-01"}
        write_raster(file, *axes, fields, time, ("valid_time", "latitude", "longitude"))
        if "tp" in fields:
            content = file.read_bytes()
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr("data_stream-mnth.nc", content)

    def usgs(self, path, query):
        if path.name == "schema":  # asked for when nothing matches
            return self.reply({"properties": {"id": {}}})
        self.server.requests.append((path.parent.name, 0))
        west, south, east, north = map(float, query["bbox"].split(","))
        features = [
            feature
            for feature in self.server.collections[path.parent.name]
            for lon, lat in [feature["geometry"]["coordinates"]]
            if west <= lon <= east and south <= lat <= north
        ]
        self.reply({"features": features, "numberReturned": len(features), "links": []})

    def send_file(self, path):
        if not (self.server.folder / path).is_file():
            return self.send_error(404)
        body = (self.server.folder / path).read_bytes()
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        resumes = self.headers["Range"] and self.headers["If-Range"] in (tag, None)
        first = int(self.headers["Range"][6:-1]) if resumes else 0
        self.server.requests.append((path.name, first))
        self.reply(body[first:], 206 if first else 200, **{"ETag": tag, "Accept-Ranges": "bytes"})

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if self.fault in ("cut", "stall") else body)
        if self.fault == "stall":
            self.server.stalling.set()
            self.server.closing.wait(60)
