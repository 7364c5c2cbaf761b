using Microsoft.EntityFrameworkCore;
using Teamspace.Data;

namespace Teamspace.Documents;

public sealed class DocumentAccess(TeamDbContext db)
{
    public Task<bool> CanReadAsync(Guid userId, Document document, CancellationToken ct) =>
        db.Members.AnyAsync(m => m.TeamId == document.TeamId && m.UserId == userId, ct);
}

public sealed record Document(Guid Id, Guid TeamId, string Title);
