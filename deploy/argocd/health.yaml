# A patch for Argo CD's ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --patch-file deploy/argocd/health.yaml
data:
  resource.customizations.health.avo.openshift.io_VpcEndpoint: &health |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the operator to read this spec" }
    end

    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local function holds(name)
      return conditions[name] ~= nil and conditions[name].status == "True"
    end
    local function health(word, name)
      return { status = word, message = (conditions[name] or {}).message or "" }
    end

    if obj.spec ~= nil and obj.spec.suspend then
      return health("Suspended", "Ready")
    elseif holds("Stalled") then
      return health("Degraded", "Stalled")
    elseif not holds("Ready") then
      return health("Progressing", "Ready")
    elseif holds("Degraded") then
      -- The connection works, so this must not fail a sync.
      return health("Healthy", "Degraded")
    end
    return health("Healthy", "Ready")
  resource.customizations.health.avo.openshift.io_VpcEndpointAcceptance: *health
  resource.customizations.health.avo.openshift.io_VpcEndpointTemplate: *health
  resource.customizations.health.avo.openshift.io_VpcEndpointService: *health
