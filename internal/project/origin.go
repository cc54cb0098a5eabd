package project

import (
	"fmt"
	"slices"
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

// Skipped is a resource that sluice does not run.
type Skipped struct {
	At        Position `json:"-"`
	LogicalID string   `json:"logical_id"`
	Type      string   `json:"type"`
	Reason    string   `json:"reason,omitempty"` // empty if sluice runs no resource of that type
}

func (s Skipped) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%v: skipped %s (%s): %s", s.At, s.LogicalID, s.Type, s.Reason), ": ")
}

// Variable is an environment variable that is left unset, because its value cannot
// be known locally.
type Variable struct {
	At        Position
	Name      string
	Functions []string // logical ids
	Reason    string
}

func (v Variable) String() string {
	whose := v.Functions[0]
	if len(v.Functions) > 1 {
		whose = fmt.Sprint(len(v.Functions), " functions")
	}
	return fmt.Sprintf("%v: %s is not set for %s: %s", v.At, v.Name, whose, v.Reason)
}

// Note describes a setting that is not applied as it is written.
type Note struct {
	At   Position
	Text string
}

func (n Note) String() string { return n.At.String() + ": " + n.Text }

// SettingNotes returns a line for each unresolved variable and each note.
func (p *Project) SettingNotes() (lines []string) {
	for _, variable := range p.Unresolved {
		lines = append(lines, variable.String())
	}
	for _, note := range p.Notes {
		lines = append(lines, note.String())
	}
	return lines
}

// AllNotes returns lines for the skipped resources, followed by the SettingNotes.
func (p *Project) AllNotes() []string {
	var lines, otherTypes []string
	for _, skipped := range p.Skipped {
		if skipped.Reason == "" {
			otherTypes = append(otherTypes, skipped.LogicalID)
		} else {
			lines = append(lines, skipped.String())
		}
	}
	if len(otherTypes) > 0 {
		lines = slices.Insert(lines, 0, "skipped "+strings.Join(otherTypes, ", "))
	}
	return append(lines, p.SettingNotes()...)
}

// Options are what a deployment would supply to a loader. Region and Account are required.
type Options struct {
	Region, Account string
	// Endpoint is the server's URL, on which the URLs of queues are built.
	Endpoint string
	// StackName defaults to the name of the template's folder, or the CDK's name.
	StackName string
	// Parameters also supply what is outside the template: an export, an SSM
	// parameter, or the Ref or attribute of a skipped resource.
	Parameters map[string]string
	// ConfigEnv is the environment to take from SAM's samconfig file, if not its default one.
	ConfigEnv string
	// EnvVars is the path of a file of variables in the form of the SAM CLI's --env-vars.
	EnvVars string
	// VarFiles and Workspace are Terraform's -var-file and its workspace.
	VarFiles  []string
	Workspace string
	// Code replaces a function's code, by its logical id, the end of that, or its name.
	// Package source applies it, so a loader ignores it.
	Code map[string]string
	// FIFO makes every queue a FIFO queue, and ends its name in .fifo.
	FIFO bool
}
