package web

import (
	"bytes"
	"mime"
	"net/http"
	"path"
	"strconv"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/services/s3"
)

// Preview is an object with the start of its content.
type Preview struct {
	Object
	Metadata map[string]string `json:"metadata,omitempty"`
	// Text is absent if the content is not UTF-8. Cut says that more follows it.
	Text *string `json:"text,omitempty"`
	Cut  bool    `json:"cut,omitempty"`
}

const maxPreview = 64 << 10

func (s Server) openObject(r *http.Request) (*s3.Content, error) {
	if err := s.checkBuiltIn("s3"); err != nil {
		return nil, err
	}
	return s.Services.Buckets.Open(s.name(r, "bucket"), r.URL.Query().Get("key"))
}

func (s Server) preview(r *http.Request, _ none) (Preview, error) {
	content, err := s.openObject(r)
	if err != nil {
		return Preview{}, err
	}
	defer content.Close()
	var start bytes.Buffer
	err = content.WriteRange(&start, 0, min(content.Size, maxPreview+utf8.UTFMax))
	preview, text := Preview{Object: objectOf(content.Object), Metadata: content.Metadata}, start.Bytes()
	for len(text) > maxPreview { // by whole characters
		_, size := utf8.DecodeLastRune(text)
		text, preview.Cut = text[:len(text)-size], true
	}
	if utf8.Valid(text) {
		preview.Text = new(string(text))
	}
	return preview, err
}

// download serves an object as a file to save. It ignores the object's own type and
// headers, so that a browser never takes it for a page or a script of this origin.
func (s Server) download(w http.ResponseWriter, r *http.Request) {
	content, err := s.openObject(r)
	if err != nil {
		writeAnswer(w, nil, err)
		return
	}
	defer content.Close()
	h := w.Header()
	h.Set("Content-Type", "application/octet-stream")
	h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(content.Key)}))
	h.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	h.Set("Content-Length", strconv.FormatInt(content.Size, 10))
	_ = content.WriteRange(w, 0, content.Size) // the client sees that the body is short
}
