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
exec "$SLUICE_GO" "$@"
