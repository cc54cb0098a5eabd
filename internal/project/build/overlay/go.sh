#!/bin/sh
# Stands in for go on a Makefile's PATH, and adds sluice's overlay. Exporting GOFLAGS
# to make would not do, since many Makefiles have a variable of that name.
case ${GOFLAGS:-$SLUICE_GOFLAGS} in
"$SLUICE_GOFLAGS") GOFLAGS="$SLUICE_GOFLAGS $SLUICE_OVERLAY" ;; # ours includes the user's overlay
*) GOFLAGS="$SLUICE_OVERLAY $GOFLAGS" ;;                        # the Makefile's own overlay wins
esac
[ -z "$SLUICE_RACE" ] || export CGO_ENABLED=1 GOFLAGS="$GOFLAGS $SLUICE_RACE"
PATH=${PATH#"${0%/*}":}
export GOFLAGS
[ -z "$SLUICE_GOROOT" ] || export GOROOT="$SLUICE_GOROOT"

# What each call reads is noted beside this script, so that sluice knows which edits
# call for make. An empty listing says that the call may have read anything.
listing=${0%/*}/$$.listing

# list takes the arguments of go build, and gives them to go list without -o.
list() {
	skip=1
	for argument; do
		shift
		case $skip:$argument in
		1:* | :-o=*) skip= ;;
		:-o) skip=1 ;;
		*) set -- "$@" "$argument" ;;
		esac
	done
	GOFLAGS="$GOFLAGS $SLUICE_LIST_FLAGS" "$SLUICE_GO" list "$@" >"$listing" 2>/dev/null || : >"$listing"
}

case $1 in
build)
	list "$@" &
	"$SLUICE_GO" "$@"
	status=$?
	wait
	exit $status
	;;
clean | env | fmt | list | mod | version | vet) ;;
*) : >"$listing" ;;
esac
exec "$SLUICE_GO" "$@"
