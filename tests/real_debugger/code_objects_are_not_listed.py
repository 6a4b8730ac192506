"""`info sharedlibrary` lists the host's libraries alone."""

import gdb


class HostLibraries(gdb.Command):
    def invoke(self, argument: str, from_tty: bool) -> None:
        gdb.write("From To Syms Read Shared Object Library\n")
        for library in gdb.execute_mi("-file-list-shared-libraries")["shared-libraries"]:
            if "://" not in library["id"]:
                gdb.write("{0[from]} {0[to]} Yes {1}\n".format(library["ranges"][0], library["id"]))


HostLibraries("info sharedlibrary", gdb.COMMAND_STATUS)
