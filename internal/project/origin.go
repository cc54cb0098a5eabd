package project

import (
	"strings"

	"github.com/sluice/sluice/finding"
)

// Position is a line of a file. The zero Position is in no file.
type Position = finding.Position

// PositionError is a mistake at a line of a file.
type PositionError struct {
	At      Position
	Message string
}

func (e *PositionError) Error() string {
	if e.At.Line == 0 { // the mistake is in the file as a whole, or in none
		return strings.TrimPrefix(e.At.File+": ", ": ") + e.Message
	}
	return e.At.String() + ": " + e.Message
}

// Origin says where a resource was declared. It is zero for one that no file declares.
type Origin struct {
	At Position
	// LogicalID is empty for a stand-in: a local resource that takes the place of
	// one outside the project. At is then where the project first refers to it.
	LogicalID string
	// Language is the one in which a fix for this resource is written.
	Language Language
	// Settings has the position of each setting that is written, under its top-level
	// name in AWS's API, such as VisibilityTimeout or ScalingConfig. A setting that
	// was overridden has the zero Position.
	Settings map[string]Position
}

// PositionOf returns where a setting is written, or the resource's own position if
// the setting is left to its default.
func (o Origin) PositionOf(setting string) Position {
	if at, ok := o.Settings[setting]; ok {
		return at
	}
	return o.At
}
