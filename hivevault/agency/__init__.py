"""What an agent may do beyond its own work, always as an agent and never as the person."""
