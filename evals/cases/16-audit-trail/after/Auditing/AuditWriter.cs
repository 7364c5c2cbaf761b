using System.Text.Json;

namespace Clinic.Auditing;

public class AuditWriter(IAuditSink sink)
{
    public virtual Task WriteAsync(AuditEntry entry, CancellationToken ct) =>
        sink.AppendAsync([JsonSerializer.Serialize(entry)], ct);

    public async Task WriteAllAsync(IReadOnlyList<AuditEntry> entries, CancellationToken ct)
    {
        if (entries.Count == 0)
        {
            return;
        }

        var lines = entries.Select(entry => JsonSerializer.Serialize(entry)).ToList();
        await sink.AppendAsync(lines, ct);
    }
}
