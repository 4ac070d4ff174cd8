target_sources(roam_base PRIVATE
  finite_mdp.cc
  knight_quest.cc
  mdp_files.cc
  mdp_json.cc
  mdp_rows.cc
  named_mdps.cc)
