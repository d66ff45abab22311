# Unlike a Deployment, a StatefulSet starts no new pod until the old one is known to be gone.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "disclaw.labels" . | nindent 4 }}
spec:
  replicas: 1
  serviceName: {{ .Release.Name | quote }}
  podManagementPolicy: Parallel # so that an upgrade also replaces a pod that is not ready
  selector:
    matchLabels: {{- include "disclaw.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "disclaw.labels" . | nindent 8 }}
      annotations:
        checksum/runtime: {{ include "disclaw.runtimeSettings" . | sha256sum }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      automountServiceAccountToken: true
      enableServiceLinks: false # The Service would set DISCLAW_PORT.
      terminationGracePeriodSeconds: {{ ternary 1 45 (eq .Values.maintenance true) }} # time for running agents to finish
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch # Otherwise each start would change the modes of all files.
        seccompProfile:
          type: RuntimeDefault
      {{- with .Values.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: disclaw
          image: {{ required "image is not set. Run `disclaw push REGISTRY > images.yaml`, and add `-f images.yaml`." .Values.image | quote }}
          workingDir: /etc/disclaw
          {{- if .Values.maintenance }}
          command: [sleep, infinity]
          {{- else }}
          # A restart ends the running turns and mends no outage, so only readiness depends on Discord and the API server.
          startupProbe:
            exec:
              command: [disclaw, health, --alive]
            periodSeconds: 3
            timeoutSeconds: 15
            failureThreshold: 400 # An upgrade copies the database first.
          livenessProbe:
            exec:
              command: [disclaw, health, --alive]
            periodSeconds: 60
            timeoutSeconds: 30
            failureThreshold: 5
          readinessProbe:
            exec:
              command: [disclaw, health]
            periodSeconds: 15
            timeoutSeconds: 15
          {{- end }}
          env:
            - {name: DISCLAW_HOME, value: /data}
            - {name: DISCLAW_WORKSPACES, value: /workspaces}
            - {name: DISCLAW_LISTEN, value: "{{ ternary "0.0.0.0" "127.0.0.1" (eq .Values.expose true) }}:7878"}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
          {{- if .Values.expose }}
          ports:
            - {name: http, containerPort: 7878}
          {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: settings, mountPath: /etc/disclaw, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: workspaces, mountPath: /workspaces}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          projected:
            defaultMode: 0440
            sources:
              - secret:
                  name: {{ .Values.secret | quote }}
                  items:
                    - {key: .env, path: .env}
              - configMap:
                  name: {{ .Release.Name | quote }}
                  items:
                    - {key: disclaw.yaml, path: disclaw.yaml}
                    {{- range $path, $_ := .Values.profiles }}
                    - {key: {{ include "disclaw.profileKey" $path }}, path: {{ print "profiles.d/" $path | toJson }}}
                    {{- end }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ include "disclaw.dataClaim" . | quote }}
        - name: workspaces
          persistentVolumeClaim:
            claimName: {{ include "disclaw.workspacesClaim" . | quote }}
        - name: tmp
          emptyDir: {}
