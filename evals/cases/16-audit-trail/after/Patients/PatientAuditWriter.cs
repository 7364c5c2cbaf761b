using Clinic.Auditing;

namespace Clinic.Patients;

public sealed class PatientAuditWriter(IAuditSink sink) : AuditWriter(sink)
{
    private static readonly HashSet<string> Confidential = ["Diagnosis", "NationalId", "Medication"];

    public override Task WriteAsync(AuditEntry entry, CancellationToken ct)
    {
        var visible = Confidential.Contains(entry.Field)
            ? entry with { OldValue = "***", NewValue = "***" }
            : entry;

        return base.WriteAsync(visible, ct);
    }
}
