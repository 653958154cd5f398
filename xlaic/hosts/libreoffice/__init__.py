"""The add-in for LibreOffice Calc."""

from xlaic.hosts.libreoffice.extension import build
from xlaic.hosts.libreoffice.installation import diagnose, install, uninstall

__all__ = ["build", "diagnose", "install", "uninstall"]
