"""An npm registry and a PyPI index on loopback, serving the packages that a JSON file describes.

The file is a list of {ecosystem, name, version, published?, manifest?, files}. It is read anew for
each request, so a test publishes by rewriting it. The manifest of a PyPI package may give
requires_python, dependencies, scripts, readme and yanked. npm's `latest` is the last version that
lacks `untagged`. A version with `lost` is listed, but its file cannot be had.
"""

import base64
import gzip
import hashlib
import io
import json
import sys
import tarfile
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote

Json = dict[str, Any]


def manifest(package: Json) -> Json:
    return {"name": package["name"], "version": package["version"], **package.get("manifest", {})}


def published(package: Json) -> str:
    return str(package.get("published", "2020-01-01")) + "T12:00:00.000Z"


def tarball(top: str, files: dict[str, str]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{top}/{path}")
            member.size = len(text.encode())
            member.mode = 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    return gzip.compress(buffer.getvalue(), mtime=0)


def wheel_metadata(package: Json) -> str:
    described = manifest(package)
    lines = ["Metadata-Version: 2.1", f"Name: {package['name']}", f"Version: {package['version']}"]
    if "requires_python" in described:
        lines.append(f"Requires-Python: {described['requires_python']}")
    lines += [f"Requires-Dist: {dependency}" for dependency in described.get("dependencies", [])]
    return "\n".join([*lines, "", described.get("readme", "")])


def artifact(package: Json) -> tuple[str, bytes]:
    """The name and the content of the file that a version is published as."""
    name = package["name"]
    version = package["version"]
    files = package["files"]
    stem = f"{name.lstrip('@').replace('/', '-')}-{version}"
    if package["ecosystem"] == "npm":
        described = {"package.json": json.dumps(manifest(package)), **files}
        return f"{stem}.tgz", tarball("package", described)
    if "setup.py" in files:
        return f"{stem}.tar.gz", tarball(stem, files)
    scripts = manifest(package).get("scripts", {name: f"{name}:main"})
    metadata = {
        "METADATA": wheel_metadata(package),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "[console_scripts]\n" + "".join(f"{key} = {scripts[key]}\n" for key in scripts),
        "RECORD": "",
    }
    dist_info = {f"{stem}.dist-info/{file}": text for file, text in metadata.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        for path, text in (files | dist_info).items():
            wheel.writestr(zipfile.ZipInfo(path), text)
    return f"{stem}-py3-none-any.whl", buffer.getvalue()


def packument(versions: list[Json], base: str) -> Json:
    """npm's description of a package."""
    described = {}
    for package in versions:
        file, content = artifact(package)
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(content).digest()).decode()
        dist = {"tarball": f"{base}/files/{file}", "integrity": integrity}
        described[package["version"]] = {**manifest(package), "dist": dist}
    return {
        "name": versions[0]["name"],
        "dist-tags": {
            "latest": [package for package in versions if "untagged" not in package][-1]["version"]
        },
        "versions": described,
        "time": {package["version"]: published(package) for package in versions},
    }


def project(versions: list[Json], base: str) -> Json:
    """PyPI's description of a package."""
    files = []
    for package in versions:
        file, content = artifact(package)
        hashes = {"sha256": hashlib.sha256(content).hexdigest()}
        url = f"{base}/files/{file}"
        files.append(
            {
                "filename": file,
                "url": url,
                "hashes": hashes,
                "upload-time": published(package),
                "requires-python": manifest(package).get("requires_python"),
                "yanked": manifest(package).get("yanked", False),
            }
        )
    numbers = [package["version"] for package in versions]
    return {"meta": {"api-version": "1.1"}, "name": versions[0]["name"], "files": files, "versions": numbers}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass

    def find(self) -> tuple[str, bytes] | None:
        packages: list[Json] = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
        kind, _, name = self.path.strip("/").rpartition("/")
        if kind == "files":
            content = dict(artifact(package) for package in packages if "lost" not in package).get(name)
            return ("application/octet-stream", content) if content else None
        versions = [package for package in packages if package["name"] == unquote(name)]
        base = f"http://{self.headers['host']}"
        if not versions:
            return None
        if kind == "simple":
            return "application/vnd.pypi.simple.v1+json", json.dumps(project(versions, base)).encode()
        return "application/json", json.dumps(packument(versions, base)).encode()

    def respond(self) -> None:
        found = self.find()
        kind, body = found or ("application/json", b"{}")
        self.send_response(200 if found else 404)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_GET = do_HEAD = respond


if __name__ == "__main__":
    listener = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(listener.server_port, flush=True)
    listener.serve_forever()
