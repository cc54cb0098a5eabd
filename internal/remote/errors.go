package remote

import (
	"errors"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// cause strips the SDK's account of attempts, status codes and request ids from
// the front of err. It goes no deeper, so a failure to get credentials still says
// that it is one.
func cause(err error) error {
	for {
		switch err.(type) { //nolint:errorlint // only the outermost counts
		case *smithy.OperationError, *retry.MaxAttemptsError, *smithyhttp.RequestSendError, *url.Error,
			*awshttp.ResponseError, *smithyhttp.ResponseError:
			err = errors.Unwrap(err)
		default:
			return err
		}
	}
}
