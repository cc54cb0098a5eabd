package awsapi

import "net/http"

// Refuse answers a request with err, in the caller's protocol. It is for a
// handler behind a [Router] that passes calls on without decoding them.
func Refuse(w http.ResponseWriter, r *http.Request, err error) {
	refuse(w, r, CallOf(r.Context()).Service, err)
}
