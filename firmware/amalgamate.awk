# Joins the files that are named, with every header of the collector in the place of its #include.
# A header that `known` lists is taken to be included already.
function paste(path,    line, name, header) {
    while ((getline line < path) > 0) {
        name = line
        header = sub(/^#include "/, "", name) && sub(/".*/, "", name) ? find(name) : ""
        if (header == "")
            print line
        else if (!(name in pasted)) {
            # Ports share headers, and only one port is compiled.
            if (name !~ /^swl_port_/)
                pasted[name]
            paste(header)
        }
    }
    close(path)
}

function find(name,    i, path, line) {
    for (i in folders) {
        path = folders[i] "/" name
        if ((getline line < path) > 0) {
            close(path)
            return path
        }
    }
    return ""
}

BEGIN {
    split("shared firmware firmware/include firmware/ports", folders)
    for (i = split(known, names); i; i--)
        pasted[names[i]]
    for (i = 1; i < ARGC; i++)
        paste(ARGV[i])
}
