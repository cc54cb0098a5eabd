package project

import (
	"fmt"
	"slices"
	"strings"
)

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
