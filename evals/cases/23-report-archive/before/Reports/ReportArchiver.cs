using Ledgerly.Storage;

namespace Ledgerly.Reports;

public sealed class ReportArchiver(ArchiveClient archive)
{
    public async Task ArchiveAsync(Guid reportId, FileInfo report, CancellationToken ct)
    {
        await using var stream = report.OpenRead();
        await archive.UploadAsync(reportId, stream, ct);
    }
}
