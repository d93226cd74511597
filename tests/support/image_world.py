"""An environment inside an image."""

import json

from support import images
from support.environments import World
from support.images import docker_save, tar_of, tar_with


class Image(World):
    """A root file system with an environment at /env, and no driver."""

    def __init__(self, folder, whycuda):
        self.root, self.folder, self.whycuda = folder / "root", folder, whycuda
        self.write("/etc/os-release", "ID=debian\n")
        self.write("/env/pyvenv.cfg", "home = /usr/bin\nversion = 3.12.1\n")
        self.write("/env/bin/python").chmod(0o755)
        self.write("/opt/données/é.txt")

    def save(self, data):
        path = self.folder / "image"
        path.write_bytes(data)
        return path

    def layout(self, files):
        for name, content in files.items():
            path = self.folder / "layout" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return self.folder / "layout"

    def docker(self, *layers, **variables):
        return self.save(docker_save([tar_of(self.root), *map(tar_with, layers)], **variables))

    def sif(self, script=""):
        self.write("/.singularity.d/env/90-environment.sh", script)
        return self.save(images.sif(images.squashfs(self.root)))

    def started(self, copies=1, **config):
        """The keywords are keys of the image's configuration, such as Entrypoint."""
        config["Env"] = ["PATH=/env/bin:/usr/bin", *config.get("Env", [])]
        manifest = [{"Config": "c.json", "Layers": ["layer.tar"]}] * copies
        files = {
            "layer.tar": tar_of(self.root),
            "c.json": json.dumps({"os": "linux", "config": config}).encode(),
            "manifest.json": json.dumps(manifest).encode(),
        }
        return self.save(tar_with(files))
