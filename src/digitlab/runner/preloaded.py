"""The fork server's last import."""

import gc

gc.freeze()  # a collection in a kernel would otherwise visit, and so copy, all that it inherits
