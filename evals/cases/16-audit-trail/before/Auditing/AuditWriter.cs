using System.Text.Json;

namespace Clinic.Auditing;

public class AuditWriter(IAuditSink sink)
{
    public virtual Task WriteAsync(AuditEntry entry, CancellationToken ct) =>
        sink.AppendAsync([JsonSerializer.Serialize(entry)], ct);

    public async Task WriteAllAsync(IReadOnlyList<AuditEntry> entries, CancellationToken ct)
    {
        foreach (var entry in entries)
        {
            await WriteAsync(entry, ct);
        }
    }
}
