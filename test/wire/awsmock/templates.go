package awsmock

import (
	"maps"
	"slices"
)

type launchTemplate struct {
	ID   string `xml:"launchTemplateId"`
	Name string `xml:"launchTemplateName"`
	tags tags
}

func noSuchTemplate(name string) *apiError {
	return badRequest("InvalidLaunchTemplateName.NotFoundException", "no launch template %s", name)
}

func (e *ec2) describeLaunchTemplates(q query) (any, *apiError) {
	var response struct {
		Items []launchTemplate `xml:"launchTemplates>item"`
	}
	names := q.values("LaunchTemplateName")
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(e.templates))
	}
	for _, name := range names {
		template, ok := e.templates[name]
		if !ok {
			return nil, noSuchTemplate(name)
		}
		if q.selects(template.tags, nil) {
			response.Items = append(response.Items, template)
		}
	}
	return response, nil
}

type templateResponse struct {
	Template launchTemplate `xml:"launchTemplate"`
}

func (e *ec2) createLaunchTemplate(q query) (any, *apiError) {
	name := q.Get("LaunchTemplateName")
	if _, ok := e.templates[name]; ok {
		return nil, badRequest("InvalidLaunchTemplateName.AlreadyExistsException", "launch template %s exists", name)
	}
	e.templates[name] = launchTemplate{ID: e.newID("lt"), Name: name, tags: q.tagsFor("launch-template")}
	return templateResponse{e.templates[name]}, nil
}

func (e *ec2) deleteLaunchTemplate(q query) (any, *apiError) {
	for name, template := range e.templates {
		if name == q.Get("LaunchTemplateName") || template.ID == q.Get("LaunchTemplateId") {
			delete(e.templates, name)
			return templateResponse{template}, nil
		}
	}
	return nil, noSuchTemplate(q.Get("LaunchTemplateName") + q.Get("LaunchTemplateId"))
}

// Accessories returns what the controller has made besides machines and not yet deleted: its launch templates.
func (s *Server) Accessories() []string {
	s.ec2.mu.Lock()
	defer s.ec2.mu.Unlock()
	return slices.Sorted(maps.Keys(s.ec2.templates))
}
