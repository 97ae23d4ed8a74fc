package diskstore

import "syscall"

// keepAccessTime spares the first read of a file a write to its inode, which would
// double the cost of a small hit.
const keepAccessTime = syscall.O_NOATIME
