package settings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// maxNameBytes is how much of a name from the ConfigMap is kept for messages.
const maxNameBytes = 63

// entry is one item of the schedules list. An invalid one still selects what it can, so that those pools hear of it.
type entry struct {
	name     string
	pools    []string
	selector labels.Selector
	// texts holds only scheduleError if the entry is malformed.
	texts layer
}

// parseEntry also reports whether the entry is enabled. An entry without a name goes by its index.
func parseEntry(n *yaml.Node, index int) (entry, bool) {
	r, shapeErr := strictRecordOf(n, entryKeys)
	e := entry{name: cmp.Or(shorten(textOf(r.values[nameKey], ""), maxNameBytes), strconv.Itoa(index)), texts: layer{}}

	enabledText := cmp.Or(textOf(r.values[enabledKey], ""), "true")
	enabled, enabledErr := ParseBool(enabledText)
	if enabledErr != nil {
		enabled, enabledErr = true, fmt.Errorf("%s %.40q is %w", enabledKey, enabledText, enabledErr)
	}

	if err := cmp.Or(shapeErr, enabledErr, e.readSelection(r)); err != nil {
		e.texts.set(scheduleError, tidy(err.Error()), v1alpha1.SourceSchedule, e.name)
		return e, enabled
	}
	for _, s := range allSettings {
		if text := textOf(r.values[s.entryKey], s.listSeparator()); text != "" {
			e.texts.set(s, text, v1alpha1.SourceSchedule, e.name)
		}
	}
	return e, enabled
}

func (e *entry) readSelection(r record) error {
	var poolsErr, selectorErr error
	e.pools, poolsErr = parsePools(r.values[poolsKey])
	e.selector, selectorErr = parseSelector(r.values[selectorKey])
	switch {
	case poolsErr != nil:
		return fmt.Errorf("in %s, %w", poolsKey, poolsErr)
	case selectorErr != nil:
		return fmt.Errorf("in %s, %w", selectorKey, selectorErr)
	case len(e.pools) > 0 && e.selector != nil:
		return fmt.Errorf("both %s and %s are set; keep one", poolsKey, selectorKey)
	case len(e.pools) == 0 && e.selector == nil:
		return fmt.Errorf("it selects nothing; list names in %s, or give %s at least one label", poolsKey, selectorKey)
	}
	return nil
}

// parsePools returns the valid names even if there is an invalid one.
func parsePools(n *yaml.Node) (names []string, err error) {
	for _, item := range itemsOf(n) {
		text := textOf(item, "")
		if len(text) > maxValueBytes {
			err = cmp.Or(err, errTooLong)
			continue
		}
		for _, name := range splitList(strings.ToLower(text)) {
			if len(validation.IsDNS1123Subdomain(name)) == 0 {
				names = append(names, name)
			} else if err == nil {
				err = fmt.Errorf("%.40q cannot name a NodePool; list exact names, or use %s", name, selectorKey)
			}
		}
	}
	return names, err
}

// parseSelector returns nil for a selector that requires nothing: Kubernetes would have it select every pool, which
// is too much to read into a leftover {}.
func parseSelector(n *yaml.Node) (labels.Selector, error) {
	if isUnset(n) {
		return nil, nil
	}
	var selector labels.Selector
	var err error
	if target(n).Kind == yaml.ScalarNode {
		selector, err = parseLimited(textOf(n, ""), func(text string) (labels.Selector, error) { return labels.Parse(text) })
	} else {
		selector, err = parseLabelSelector(n)
	}
	if err != nil || selector.Empty() {
		return nil, err
	}
	return selector, nil
}

func parseLabelSelector(n *yaml.Node) (labels.Selector, error) {
	const matchLabels, matchExpressions = "matchLabels", "matchExpressions"
	r, err := recordOf(n, []string{matchLabels, matchExpressions})
	if err != nil {
		return nil, err
	}
	if len(r.unknown) > 0 {
		return nil, fmt.Errorf("unknown key %.40q; put labels under %s, or use %s", r.unknown[0], matchLabels, matchExpressions)
	}
	requirements, err := parseMatchLabels(r.values[matchLabels])
	if err != nil {
		return nil, err
	}
	for _, item := range itemsOf(r.values[matchExpressions]) {
		requirement, err := parseMatchExpression(item)
		if err != nil {
			return nil, err
		}
		requirements = append(requirements, requirement)
	}
	return metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: requirements})
}

// parseMatchLabels returns sorted requirements rather than a map, so that the same fault is reported every time.
func parseMatchLabels(n *yaml.Node) ([]metav1.LabelSelectorRequirement, error) {
	if isUnset(n) {
		return nil, nil
	}
	values, err := mappingOf(n)
	var requirements []metav1.LabelSelectorRequirement
	for key, value := range values {
		requirements = append(requirements, metav1.LabelSelectorRequirement{
			Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{textOf(&value, "")},
		})
	}
	slices.SortFunc(requirements, func(a, b metav1.LabelSelectorRequirement) int { return strings.Compare(a.Key, b.Key) })
	return requirements, err
}

var selectorOperators = []metav1.LabelSelectorOperator{
	metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist,
}

func parseMatchExpression(n *yaml.Node) (metav1.LabelSelectorRequirement, error) {
	var requirement metav1.LabelSelectorRequirement
	r, err := strictRecordOf(n, []string{"key", "operator", "values"})
	if err != nil {
		return requirement, err
	}
	if requirement.Key = textOf(r.values["key"], ""); requirement.Key == "" {
		return requirement, errors.New("an expression has no key; name the label")
	}
	// An empty string is a label value like any other, so here it is not passed over.
	if values := target(r.values["values"]); values != nil && values.Kind == yaml.SequenceNode {
		for _, value := range values.Content {
			requirement.Values = append(requirement.Values, textOf(value, ""))
		}
	} else {
		requirement.Values = splitList(textOf(values, ""))
	}
	requirement.Operator, err = parseWord(textOf(r.values["operator"], ""), selectorOperators)
	return requirement, err
}

func (e entry) selects(pool *karpv1.NodePool) bool {
	return slices.Contains(e.pools, pool.Name) || e.selector != nil && e.selector.Matches(labels.Set(pool.Labels))
}

// entryFor returns what the schedules list gives the pool.
func (c *Cluster) entryFor(pool *karpv1.NodePool) layer {
	var first *entry
	for i, e := range c.entries {
		if !e.selects(pool) {
			continue
		}
		if first != nil {
			fault := layer{}
			message := fmt.Sprintf("%s selects this pool too; narrow one of the two, or give the pool its own crons", entryPath(e.name))
			fault.set(scheduleError, message, v1alpha1.SourceSchedule, first.name)
			return fault
		}
		first = &c.entries[i]
	}
	if first == nil {
		return nil
	}
	return first.texts
}
