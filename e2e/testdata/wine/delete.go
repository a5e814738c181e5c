package main

import _ "unsafe" // for go:linkname

// os.RemoveAll first tries a way of deleting that came with Windows 10. Wine 8
// lacks it, and says so with a status that Go does not expect. This switch of
// Go's own goes straight to the older way, which is also the stricter: it
// leaves a file in place while anyone has it open.
//
//go:linkname deleteTheOldWay internal/syscall/windows.TestDeleteatFallback
var deleteTheOldWay bool

func init() { deleteTheOldWay = true }
